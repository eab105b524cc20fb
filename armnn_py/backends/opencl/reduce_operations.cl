// In the order of ReduceOperation. Only a CPU's normalisations ask for the last.
enum { Sum, Max, Mean, Min, Prod, All, Any, L1, L2, SumSquare, LogSumExp, Variance };
