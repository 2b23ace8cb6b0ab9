package trigger

import (
	"slices"
	"time"
)

const firstLunarYear = 2026

// lunarDates holds Seollal, Buddha's Birthday and Chuseok for 2026 to 2050, as month × 100 + day.
// The Korean lunar calendar is a day off the Chinese one in some years.
var lunarDates = [...][3]int{
	{217, 524, 925}, {207, 513, 915}, {127, 502, 1003}, {213, 520, 922}, {203, 509, 912},
	{123, 528, 1001}, {211, 516, 919}, {131, 506, 908}, {219, 525, 927}, {208, 515, 916},
	{128, 503, 1004}, {215, 522, 924}, {204, 511, 913}, {124, 430, 1002}, {212, 518, 921},
	{201, 507, 910}, {122, 526, 928}, {210, 516, 917}, {130, 505, 1005}, {217, 524, 925},
	{206, 513, 915}, {126, 502, 1004}, {214, 520, 922}, {202, 509, 911}, {123, 528, 930},
}

// koreanHolidays follows the rules of 2026. Election days and those declared for one year are not known.
func koreanHolidays(year int) []int64 {
	on := func(monthAndDay int) int64 { return midnight(year, time.Month(monthAndDay/100), monthAndDay%100) }
	dates := []int64{on(101), on(606)}
	// A holiday that falls on another, or on a day of rest, is made up on the next working day.
	var lost []int64
	add := func(date int64, resting bool) {
		if resting || slices.Contains(dates, date) {
			lost = append(lost, date)
		}
		dates = append(dates, date)
	}
	for _, fixed := range []int{301, 501, 505, 717, 815, 1003, 1009, 1225} {
		add(on(fixed), isWeekend(on(fixed)))
	}
	if i := year - firstLunarYear; i >= 0 && i < len(lunarDates) {
		seollal, buddha, chuseok := on(lunarDates[i][0]), on(lunarDates[i][1]), on(lunarDates[i][2])
		add(buddha, isWeekend(buddha))
		for _, date := range []int64{seollal - day, seollal, seollal + day, chuseok - day, chuseok, chuseok + day} {
			add(date, utc(date).Weekday() == time.Sunday)
		}
	}
	for _, date := range lost {
		for isWeekend(date) || slices.Contains(dates, date) {
			date += day
		}
		dates = append(dates, date)
	}
	return dates
}
