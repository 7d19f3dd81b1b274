"""Online learners that pick plans. They never see users' functions."""
