"""A term's gradebook: points, weights, lateness and hand marks, above the results of `checking`."""
