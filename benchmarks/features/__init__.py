"""Every feature, through each interface, on federations of odd shapes."""
