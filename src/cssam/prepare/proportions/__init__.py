"""Read or estimate each sample's cell proportions."""
