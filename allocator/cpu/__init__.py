"""kubelet's CPU assignment and admission."""
