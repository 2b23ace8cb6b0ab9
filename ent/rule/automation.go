package rule

var automationRules = Table{}
