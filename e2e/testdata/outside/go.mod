// A module of your own requires github.com/nodelife/nodelife here. This one gets it from go.work, so that it is built against the checkout.
module example.com/outside

go 1.26.7
