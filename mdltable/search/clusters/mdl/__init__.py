"""The search for the manifold clusters that the mixture code writes shortest."""
