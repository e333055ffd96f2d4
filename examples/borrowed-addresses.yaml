# Egress from addresses that partners have on their allowlists. They outlive the network.
name: known
zones: 2
addresses: [eipalloc-0123456789abcdef0, eipalloc-0123456789abcdef1]
