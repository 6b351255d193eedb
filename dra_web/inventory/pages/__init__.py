"""The pages that show and change a cluster's inventory."""
