# Upstream puts no finalizer on the claim.
