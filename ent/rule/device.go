package rule

var deviceRules = Table{}
