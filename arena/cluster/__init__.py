"""This package spreads a run over Dask workers that share nothing but the database."""
