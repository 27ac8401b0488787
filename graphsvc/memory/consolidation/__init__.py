"""Has a chat model draw facts from turns, in the background, where that is turned on."""
