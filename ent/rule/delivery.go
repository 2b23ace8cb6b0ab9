package rule

var deliveryRules = Table{}
