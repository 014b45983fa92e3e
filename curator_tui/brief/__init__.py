"""The brief: the prompt with which an agent takes up a thread, an issue or a branch."""
