package check

// PoolAndOperator is PoolSettled without the allowance for other people's acts.
var PoolAndOperator = poolAndOperator
