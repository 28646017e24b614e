"""The open-set protocol of Günther, Cruz, Rudd and Boult."""
