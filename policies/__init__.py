"""The reference policies. A package only so that `policies.training` has one name for every tool."""
