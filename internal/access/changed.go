package access

import "belfry/internal/db/live"

// Topic carries the id of a user whose sessions, tokens or rights changed, or no id when that may be true of anyone.
const Topic = "access"

// Changed is the change that makes a user's open connections check their rights again. An empty id means everyone's.
func Changed(userID string) live.Change { return live.Change{Topic: Topic, ID: userID} }
