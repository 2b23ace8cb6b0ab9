package rule

import "belfry/ent"

var peopleRules = Table{ent.TypeUser: {Read: Everyone}}
