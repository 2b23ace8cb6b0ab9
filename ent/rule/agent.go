package rule

var agentRules = Table{}
