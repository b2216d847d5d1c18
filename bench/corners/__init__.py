"""Every format and command on a table that nothing was tuned on."""
