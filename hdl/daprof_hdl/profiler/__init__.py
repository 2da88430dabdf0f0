"""The instruments, and the pipeline that feeds them from the retire bus."""
