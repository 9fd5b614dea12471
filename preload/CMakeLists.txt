# The shim.
