"""The Reconciliation Service API. `reconciling.py` is the outline of a batch:

`queries` checks what the client sent, and `question` looks up its names in `terms`. `shortlist` picks a few
entities by their words and `holders`, and `facts` reads their values. `scoring` ranks them by `naming`,
`likeness` and `linking`, `safety` decides whether the best may be matched, and `describing` words the reply.

`extending`, `suggesting`, `preview` and `manifest` serve the other routes.
"""
