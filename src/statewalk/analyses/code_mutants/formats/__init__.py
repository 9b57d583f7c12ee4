"""Kill matrices: which test kills which mutant, as tables and as other tools' reports."""
