"""Making the judge of a layout: solving it, or training and measuring a pair of networks."""
