"""Every change to an instruction file, and what each agent loads from those files."""
