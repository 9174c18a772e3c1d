"""Regression mode: did tonight's code change any arm's results?"""
