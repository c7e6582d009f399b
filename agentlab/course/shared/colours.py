"""The colours of the labs' plots."""

BLUE, ORANGE = "#0b63c5", "#e08a00"
