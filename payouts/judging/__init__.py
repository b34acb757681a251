"""This package asks models about tasks and patches. It has the reviews, wide tests and the probe."""
