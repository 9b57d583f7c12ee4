"""What commands share: flags with one meaning each, and the way that results are printed."""
