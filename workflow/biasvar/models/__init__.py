"""Estimators: biasvar's own, and the cloning, seeding, encoding and serialization of any other."""
