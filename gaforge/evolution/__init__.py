"""The generation loop and all that the tasks share around it. It knows no genome."""
