"""Blame: which edit broke a case?"""
