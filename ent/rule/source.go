package rule

var sourceRules = Table{}
