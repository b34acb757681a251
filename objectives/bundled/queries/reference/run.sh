exec ./fast
