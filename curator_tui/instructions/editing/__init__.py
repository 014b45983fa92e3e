"""Rearranging instruction files by changing where entries stand. A render then writes them."""
