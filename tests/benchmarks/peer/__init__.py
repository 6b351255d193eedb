"""The real kube-scheduler, 1.34.3, to compare with. micromamba installs it from conda-forge on first use."""
