"""Whole `walkon run` processes beside a bare bot: python -m benchmarks.load --help"""
