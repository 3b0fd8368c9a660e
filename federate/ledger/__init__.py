"""The folder ledger/: all that a rebuild cannot recreate."""
