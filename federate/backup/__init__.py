"""Backups of ledger/, and restoring one."""
