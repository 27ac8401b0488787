// Format 5: the reader's labels and links. Each memory names the models that have read it, and the
// service reads the others again in the background. No index changes, and an older release must
// refuse the graph.
