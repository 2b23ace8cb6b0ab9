package rule

var flowRules = Table{}
