"""The coding agents that Curator knows: which files each loads, and how each is connected.

Each agent has a module that declares an `Agent`. `loader.py` is the one place that works out what
an agent loads. Other code asks the declaration, and never compares an agent's name.
"""
