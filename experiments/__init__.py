"""The DABLSTM paper's two experiments."""
