from kombu import Connection

from dra_web.runs.transport import Transport


def test_each_message_reaches_one_consumer_in_order(tmp_path):
    def connect():
        return Connection(transport=Transport, transport_options={"path": str(tmp_path / "queue")})

    with connect() as first, connect() as second:
        queues = [first.SimpleQueue("runs", no_ack=True), second.SimpleQueue("runs", no_ack=True)]
        for number in range(4):
            queues[0].put(number)
        assert [queues[number % 2].get_nowait().payload for number in range(4)] == [0, 1, 2, 3]
        assert first.default_channel.queue_purge("runs") == 0
