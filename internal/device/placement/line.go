package placement

// Line numbers a queue. A script's place counts only those ahead that wait for some of the same things.
type Line struct {
	fleet  *Fleet
	routes map[string]*lane
}

// lane counts the queued scripts of one route.
type lane struct {
	route    Route
	obstacle *Obstacle
	length   int
	// rivals are the lanes that compete with this one, and the lane itself.
	rivals []*lane
}

// NewLine returns an empty line in front of a fleet.
func NewLine(f *Fleet) *Line { return &Line{fleet: f, routes: map[string]*lane{}} }

// Join adds a script at the end, by the text of its route, and returns its place and what it waits for.
func (l *Line) Join(route string) (place int, obstacle *Obstacle) {
	own := l.routes[route]
	if own == nil {
		own = &lane{route: ParseRoute(route)}
		_, own.obstacle = l.fleet.Find(own.route)
		own.rivals = []*lane{own}
		for _, other := range l.routes {
			if own.route.Competes(other.route) {
				own.rivals = append(own.rivals, other)
				other.rivals = append(other.rivals, own)
			}
		}
		l.routes[route] = own
	}
	own.length++
	for _, rival := range own.rivals {
		place += rival.length
	}
	return place, own.obstacle
}
