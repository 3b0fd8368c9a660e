"""LinkMaps: from the values of records to links between them."""
