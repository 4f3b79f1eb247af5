//! The log-density interface, constraints, named draws and budgets that inference engines share.
