"""The programs that federate is measured against, each set up the way that it is fastest."""
